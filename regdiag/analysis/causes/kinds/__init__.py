"""One cause to a file. The lists in `search` say when each is looked for."""
