"""What compiles kernels. Only the compiling processes import this, and with it numba."""
