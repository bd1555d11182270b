package records

import "strconv"

// A WordIndex is an engine's own full-text search, in the table toolports_words. It
// finds entries by number, and matches a word in any of its English forms. Words hold
// only letters, marks and digits, so none can be read as an operator.
type WordIndex interface {
	// Create makes the table.
	Create() error
	// Add indexes an entry that is not there.
	Add(number int64, words []string) error
	// Remove takes an entry out.
	Remove(number int64) error
	// Find returns the numbers of the entries that match.
	Find(query WordQuery) ([]int64, error)
}

// ShelfBits splits an entry's number. The bits above these are its shelf, and a
// search never leaves one shelf.
const ShelfBits = 32

// A WordQuery matches the entries of a shelf that have a word from each group.
type WordQuery struct {
	Shelf  int64
	Groups [][]string
	Limit  int
	// Highest asks for the highest numbers. Without it an engine returns whichever
	// run of the matches it finds soonest.
	Highest bool
}

// Numbers parses the rows of a query.
func Numbers(rows []string, err error) ([]int64, error) {
	if err != nil {
		return nil, err
	}
	numbers := make([]int64, len(rows))
	for i, row := range rows {
		numbers[i], err = strconv.ParseInt(row, 10, 64)
		if err != nil {
			return nil, err
		}
	}
	return numbers, nil
}
