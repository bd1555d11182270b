package oteltools_test

import (
	"context"
	"fmt"
	"log"

	oteltools "example.com/toolports.git/adapters/otel"
	"example.com/toolports.git/core"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
)

// The span goes to memory, and the call is made by hand: no live model is called.
func ExampleEvents() {
	spans := tracetest.NewSpanRecorder()
	sink, err := oteltools.Events(oteltools.Options{TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))})
	if err != nil {
		log.Fatal(err)
	}
	ping := core.NewTool(core.Spec[struct{}]{Name: "ping", Run: func(context.Context, struct{}) (core.Result, error) {
		return core.Result{Text: "pong"}, nil
	}})
	set, err := core.NewToolset(core.Options{OnToolCall: sink}, []core.ToolDefinition{ping})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := set.Call(context.Background(), core.Call{Tool: "ping"}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(spans.Ended()[0].Name())
	// Output: execute_tool ping
}
