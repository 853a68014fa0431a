"""The built-in models: their files, and the llama.cpp engine that runs them."""
