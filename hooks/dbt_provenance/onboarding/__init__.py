"""Getting started: setting a project up, checking the set-up, and the demo."""
