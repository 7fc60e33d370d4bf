package mounts

import "context"

// Static returns a mount whose tools never change, and whose calls are
// answered by one function.
func Static(catalog *Catalog, answer func(context.Context, Call) (Result, error)) Mount {
	return static{catalog, answer}
}

type static struct {
	catalog *Catalog
	answer  func(context.Context, Call) (Result, error)
}

func (m static) Catalog(context.Context) (*Catalog, error) { return m.catalog, nil }

func (m static) Call(ctx context.Context, call Call) (Result, error) { return m.answer(ctx, call) }

// Down returns a mount that cannot start. The reason should say what to do
// about it: it is what programs and operators are told.
func Down(reason string) Mount { return down{&Failure{Code: Unavailable, Message: reason}} }

type down struct{ failure *Failure }

func (m down) Catalog(context.Context) (*Catalog, error) { return nil, m.failure }

func (m down) Call(context.Context, Call) (Result, error) { return Result{}, m.failure }
