package acl

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// The tools. Each is a switch of its own.
const (
	ToolSearch        = "search"
	ToolSearchHistory = "search_history"
	ToolGetDataSchema = "get_data_schema"
	ToolGetAllData    = "get_all_data"
	ToolQueryData     = "query_data"
	ToolPreview       = "preview"
	ToolSelect        = "select"
	ToolCreate        = "create"
	ToolUpdate        = "update"
	ToolDelete        = "delete"

	// These are for trusted callers.
	ToolIngest   = "ingest"
	ToolEvaluate = "evaluate"
	ToolAudit    = "audit"
	ToolManage   = "manage"
	// ToolProvision opens the SCIM endpoints alone, for an identity provider.
	ToolProvision = "provision"
)

var readerTools = []string{ToolSearch, ToolGetDataSchema, ToolGetAllData, ToolQueryData, ToolPreview, ToolSelect}

// Tools lists every tool.
var Tools = slices.Concat(readerTools, []string{
	ToolSearchHistory, ToolCreate, ToolUpdate, ToolDelete, ToolIngest, ToolEvaluate, ToolAudit, ToolManage, ToolProvision,
})

// Presets are named sets of tools. None deletes: that has to be asked for.
var Presets = map[string][]string{
	"reader":     readerTools,
	"editor":     slices.Concat(readerTools, []string{ToolCreate, ToolUpdate}),
	"maintainer": slices.Concat(readerTools, []string{ToolCreate, ToolUpdate, ToolSearchHistory}),
}

// CheckTool fails unless there is a tool of that name.
func CheckTool(name string) error {
	if !slices.Contains(Tools, name) {
		return fmt.Errorf("there is no tool %q: use %s", name, strings.Join(Tools, ", "))
	}
	return nil
}

// Agent is an agent's record, compiled. It is never changed once made.
type Agent struct {
	*ambitv1.Agent
	Read, Write *Rules
}

// Admin is what the admin key acts as. Like any agent, it reads only for a named user.
var Admin = &Agent{
	Agent: &ambitv1.Agent{Id: "(admin)", Tools: Tools, OnBehalfOf: true},
	Read:  AllPaths,
	Write: AllPaths,
}

// NewAgent checks and compiles a record.
func NewAgent(record *ambitv1.Agent) (*Agent, error) { return newAgent(record, maxWork) }

// StoredAgent is NewAgent for a record that has been accepted already, however much work its rules take.
func StoredAgent(record *ambitv1.Agent) (*Agent, error) { return newAgent(record, math.MaxInt) }

func newAgent(record *ambitv1.Agent, work budget) (*Agent, error) {
	if _, known := Presets[record.GetPreset()]; !known && record.GetPreset() != "" {
		return nil, fmt.Errorf("there is no preset %q: use reader, editor or maintainer", record.GetPreset())
	}
	for _, tool := range record.GetTools() {
		if err := CheckTool(tool); err != nil {
			return nil, err
		}
	}
	if !(record.GetCallsPerSecond() >= 0) {
		return nil, errors.New("calls_per_second must be above 0, or 0 for no limit")
	}
	read, err := parseRules(record.GetPathRules(), false, work)
	if err != nil {
		return nil, err
	}
	agent := &Agent{Agent: record, Read: read, Write: read}
	if slices.ContainsFunc(record.GetPathRules(), (*ambitv1.PathRule).GetReadOnly) {
		agent.Write, err = parseRules(record.GetPathRules(), true, work)
	}
	return agent, err
}

// BuiltIn reports whether the agent is one of Ambit's own, which no tenant stores. Their ids start with a bracket.
func (a *Agent) BuiltIn() bool { return strings.HasPrefix(a.GetId(), "(") }

// Has reports whether the agent has a tool, by name or through its preset.
func (a *Agent) Has(tool string) bool {
	return slices.Contains(a.GetTools(), tool) || slices.Contains(Presets[a.GetPreset()], tool)
}
