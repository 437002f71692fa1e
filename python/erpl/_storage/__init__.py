"""Each cloud's settings and credentials. The core and `deltalake` send the requests, so nothing here does."""
