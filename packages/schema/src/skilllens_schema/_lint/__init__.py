"""What loads, and is still worth a message."""
