"""The 1-D convolutional network of Hu et al. (2015). Only training and GPUs need torch."""
