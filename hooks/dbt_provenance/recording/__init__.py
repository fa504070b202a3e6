"""All that follows a finished run. The live hook and `record` share it."""
