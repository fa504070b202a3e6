"""The explorer's page, live (`serve`) and as one file (`site`), and the REST and GraphQL API.

A `Feed` follows the store, and offers each state of it as a `Revision`, which holds an `Edition` for each
version of the graph. `documents` turns those into what the page reads, and `api` into the API's answers.
The page's source is in explorer/, and `static` holds what is built from it.
"""
