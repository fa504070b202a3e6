"""One sender for each kind of transport."""
