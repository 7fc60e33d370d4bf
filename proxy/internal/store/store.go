// Package store is mdcp's one database: a SQLite file that several processes
// may use at once, or PostgreSQL for several machines. Every row has an owner.
//
// Each table's operations have a file of their own, and their SQL keeps to what
// both accept. What is particular to one is in sqlite.go and postgres*.go.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
)

var errClosed = errors.New("it is closed")

// A Store opens its database on first use. It is safe for concurrent use.
type Store struct {
	dir string
	pg  *postgres // nil for SQLite

	// lock guards the fields below. It is a channel so that a caller who
	// waits behind a slow open can still give up.
	lock   chan struct{}
	db     *sql.DB
	closed bool
}

// New returns the store that lives in dir. It touches no file.
func New(dir string) *Store {
	return &Store{dir: dir, lock: make(chan struct{}, 1)}
}

// Path returns the name of the database file, which may not exist yet.
// It has no meaning for a store that is [Store.Shared].
func (s *Store) Path() string { return filepath.Join(s.dir, "mdcp.db") }

// Close releases the database. Any later use fails.
func (s *Store) Close() error {
	s.lock <- struct{}{}
	defer func() { <-s.lock }()
	db := s.db
	s.db, s.closed = nil, true
	if db == nil {
		return nil
	}
	return s.explain(db.Close())
}

// Check opens the store, creating it if need be, and reports whether it is
// sound and can be written.
func (s *Store) Check(ctx context.Context) error {
	db, err := s.open(ctx)
	if err != nil {
		return err
	}
	if s.pg == nil {
		if err := checkSQLite(ctx, db); err != nil {
			return s.explain(err)
		}
	}
	return s.update(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `UPDATE schema_version SET version = version`)
		return err
	})
}

// open returns the database, opening it if no earlier call has succeeded.
func (s *Store) open(ctx context.Context) (*sql.DB, error) {
	select {
	case s.lock <- struct{}{}:
		defer func() { <-s.lock }()
	case <-ctx.Done():
		return nil, s.explain(ctx.Err())
	}
	switch {
	case s.closed:
		return nil, s.explain(errClosed)
	case s.db != nil:
		return s.db, nil
	case s.pg == nil && s.dir == "":
		return nil, errors.New("there is no folder for the store: set MDCP_STATE_DIR")
	}
	db, err := s.connect(ctx)
	if err != nil {
		return nil, s.explain(err)
	}
	if err := s.prepare(ctx, db); err != nil {
		return nil, s.explain(errors.Join(err, db.Close()))
	}
	s.db = db
	return db, nil
}

func (s *Store) connect(ctx context.Context) (*sql.DB, error) {
	if s.pg != nil {
		return s.pg.open()
	}
	return openSQLite(ctx, s.Path())
}

// prepare makes a database ready for use. It writes nothing until it has
// proved to be a store of a version that this program knows.
func (s *Store) prepare(ctx context.Context, db *sql.DB) error {
	var version int
	err := s.transact(ctx, db, reading, func(tx *sql.Tx) (err error) {
		version, err = s.schemaVersion(ctx, tx, len(migrations))
		return err
	})
	if err != nil {
		return err
	}
	if s.pg == nil {
		if err := prepareSQLite(ctx, db, version); err != nil {
			return err
		}
	}
	if version == len(migrations) {
		return nil
	}
	return s.migrate(ctx, db, migrations)
}

// update runs write in a transaction that excludes every other writer, and
// returns once it is on disk. The version is checked each time, because a newer
// mdcp may upgrade the store while this one has it open.
func (s *Store) update(ctx context.Context, write func(*sql.Tx) error) error {
	db, err := s.open(ctx)
	if err != nil {
		return err
	}
	return s.explain(s.transact(ctx, db, writing, func(tx *sql.Tx) error {
		if _, err := s.schemaVersion(ctx, tx, len(migrations)); err != nil {
			return err
		}
		return write(tx)
	}))
}

// view runs read on one consistent snapshot, without blocking writers.
func (s *Store) view(ctx context.Context, read func(*sql.Tx) error) error {
	db, err := s.open(ctx)
	if err != nil {
		return err
	}
	return s.explain(s.transact(ctx, db, reading, read))
}

// An access says what a transaction may do.
type access bool

const reading, writing access = false, true

// transact runs body in a transaction, and starts over while SQLite is busy.
// So body must have no effect that a second run would double.
func (s *Store) transact(ctx context.Context, db *sql.DB, mode access, body func(*sql.Tx) error) error {
	if s.pg != nil {
		return s.pg.transact(ctx, db, mode, body)
	}
	return whileBusy(ctx, func() error {
		tx, err := db.BeginTx(ctx, &sql.TxOptions{ReadOnly: mode == reading})
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }() // does nothing after a commit
		if err := body(tx); err != nil {
			return err
		}
		return tx.Commit()
	})
}

// explain adds the store's name to an error, and the remedy where one is known.
func (s *Store) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case s.pg != nil:
		return s.pg.explain(err)
	case isCorrupt(err):
		return fmt.Errorf("store %s is damaged and was left as it is: restore it from a backup, or move it away to start empty: %w", s.Path(), err)
	case isUnwritable(err):
		return fmt.Errorf("store %s: %w; set MDCP_STATE_DIR to a folder that you can write to", s.Path(), err)
	default:
		return fmt.Errorf("store %s: %w", s.Path(), err)
	}
}
