package store

// postgres is what a store on PostgreSQL has in place of a folder.
type postgres struct{ url string }

// NewPostgres returns the store in the database at url. It does not connect.
func NewPostgres(url string) *Store {
	return &Store{pg: &postgres{url: url}, lock: make(chan struct{}, 1)}
}

// Shared reports whether other machines may use this store.
func (s *Store) Shared() bool { return s.pg != nil }
