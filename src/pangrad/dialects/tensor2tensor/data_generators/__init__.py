"""Problems: how examples are made, stored and read."""
