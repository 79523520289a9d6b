"""The same report over HTTP. A thin front end, with no analysis of its own."""
