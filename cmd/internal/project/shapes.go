package project

import (
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/shape"
	"github.com/qualimaster/qualimaster/layers/adaptation/scenario"
	"github.com/qualimaster/qualimaster/layers/target/simulated"
)

// ModelShape returns the shape of a model's files, with the shipped components.
func ModelShape() shape.Shape { return model.Shape(catalog()) }

// TestShape returns the shape of a file of tests.
func TestShape() shape.Shape { return scenario.Shape(simulated.Shape()) }
