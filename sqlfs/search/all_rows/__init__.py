"""The steps by which a search on a sample gives the answer of all the rows."""
