"""One form for all that is said about a result, and its renderers for text and HTML."""
