"""Reading and writing files safely: users' text, versioned documents and the cache."""
