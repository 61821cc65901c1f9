"""Finding one drawn mark in a picture, and laying it out as MNIST's digits are."""
