"""The kinds of assertion. Each is one object, with its options and its verdict."""
