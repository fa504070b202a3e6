"""Answers to users' questions. The command line, the API and the page all call these."""
