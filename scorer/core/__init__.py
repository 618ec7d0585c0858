"""Numbers to a call. This imports numpy and the standard library, and opens no file."""
