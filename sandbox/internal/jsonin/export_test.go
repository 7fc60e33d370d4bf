package jsonin

// AlwaysLazy makes r index every text.
func (r *Reader) AlwaysLazy() *Reader {
	r.lazyBytes = 0
	return r
}

// Indexes reports whether the indexer accepts data.
func Indexes(data []byte) bool {
	_, _, ok := index(data)
	return ok
}
