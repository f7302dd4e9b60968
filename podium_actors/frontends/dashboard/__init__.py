"""A page that shows the devices, the actors and the traces, and changes none of them."""
