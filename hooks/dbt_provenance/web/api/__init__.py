"""The routes. Each is thin: `answers` holds what REST and GraphQL share."""
