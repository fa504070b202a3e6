describe {query}
