"""Reading GraphDefs: what each type of node does, running nodes, and adding them to a graph."""
