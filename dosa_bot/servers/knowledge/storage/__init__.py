"""The folder and its git repository. All of it blocks, so `library` calls it in threads."""
