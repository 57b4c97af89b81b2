"""What a report says about each kind of result, as blocks of a document."""
