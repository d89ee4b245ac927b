"""Safe file access: reading users' files, atomic writes, versioned documents, downloads and the cache."""
