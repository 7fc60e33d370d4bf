package proxy

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/proxy/internal/registry"
)

// A Report is the state of a proxy's mounts, for an operator.
type Report struct {
	Mounts []MountReport
	// Tools is the number of MCP tools that a client is offered.
	Tools int
	// LoadedBytes is what every conversation carries: the tool list and the instructions.
	LoadedBytes int
}

// A MountReport is the state of one mount.
type MountReport struct {
	// Name is the mount's name in programs.
	Name string
	// Problem says why the mount is of no use now, and what to do. It is empty
	// for a mount that is ready.
	Problem string
	// Tools holds the tools on offer, with their printed names and final classes.
	Tools []mounts.Tool
	// Notes holds the mount's own diagnosis, and warnings about its settings.
	Notes []string
}

// Report waits for the mounts until ctx ends, and describes them.
func (p *Proxy) Report(ctx context.Context) (Report, error) {
	snapshots := p.registry.Snapshot(ctx)
	tools := p.face.Tools(snapshots)
	listed, err := json.Marshal(tools)
	if err != nil {
		return Report{}, fmt.Errorf("encoding the tool list: %w", err)
	}
	report := Report{Tools: len(tools), LoadedBytes: len(listed) + len(p.face.Instructions())}
	for _, s := range snapshots {
		report.Mounts = append(report.Mounts, p.mountReport(s))
	}
	return report, nil
}

// CheckStore opens the store, and reports what would keep it from working.
func (p *Proxy) CheckStore(ctx context.Context) error { return p.store.Check(ctx) }

func (p *Proxy) mountReport(s registry.Snapshot) MountReport {
	report := MountReport{Name: s.Mount.Name, Problem: p.problem(s)}
	if diagnoser, ok := s.Mount.Spec.Mount.(mounts.Diagnoser); ok {
		for _, line := range diagnoser.Diagnose() {
			report.Notes = append(report.Notes, p.engine.Gate.Redactor.String(line))
		}
	}
	if s.Err != nil {
		return report
	}
	for _, tool := range s.Listing.Tools {
		printed := tool.Tool
		printed.Name = tool.Printed
		report.Tools = append(report.Tools, printed)
	}
	for _, warning := range s.Listing.Warnings() {
		report.Notes = append(report.Notes, "warning: "+warning)
	}
	return report
}

func (p *Proxy) problem(s registry.Snapshot) string {
	switch {
	case s.Err == nil:
		return ""
	case s.Starting():
		return "still starting. A first download can be slow: try again, or run its command by hand to see what it waits for"
	}
	return p.engine.Gate.Redactor.String(s.Err.Error())
}
