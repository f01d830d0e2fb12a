"""Reading and writing files: the one table reader, and a module for each other format."""
