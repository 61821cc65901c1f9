"""Words into steps and kernels."""
