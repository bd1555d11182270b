package core

import (
	"context"
	"errors"
	"strings"
	"testing"
)

func TestModelSeesOnlyAnApproversCodedError(t *testing.T) {
	for cause, shown := range map[error]bool{
		Errorf(ErrUnavailable, "no terminal"): true,
		errors.New("no terminal"):             false,
	} {
		set, err := NewToolset(Options{Approver: func(context.Context, Request, string) (bool, error) { return true, cause }},
			[]ToolDefinition{NewTool(Spec[struct{}]{Name: "t", RequiresConfirmation: true})})
		if err != nil {
			t.Fatal(err)
		}
		res, err := set.Call(t.Context(), Call{Tool: "t"})
		if CodeOf(err) != ErrDenied || strings.Contains(res.Text, "no terminal") != shown {
			t.Errorf("for %#v the model sees %q", cause, res.Text)
		}
	}
}
