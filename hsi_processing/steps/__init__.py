"""One public function per algorithm: files in, files out, a typed result."""
