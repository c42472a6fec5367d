// Package kernel holds the innermost loops of the encoder and the vector index.
package kernel

// Scan sets scores[i] to the dot product of query and row i of rows, which lie
// one after another. Values must be within ±127.
func Scan(scores []int32, query, rows []int8) {
	for i := range scores {
		var sum int32
		for j, x := range rows[i*len(query):][:len(query)] {
			sum += int32(x) * int32(query[j])
		}
		scores[i] = sum
	}
}
