"""What a run keeps in the store, and what it may take from there."""
