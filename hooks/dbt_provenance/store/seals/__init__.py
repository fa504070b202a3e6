"""The hash chain over an environment's runs and actions. docs/audit.md says what it proves."""
