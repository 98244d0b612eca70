"""One reader for each format of eval file. All of them yield the same `Case`."""
