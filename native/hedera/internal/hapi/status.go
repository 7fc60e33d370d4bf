package hapi

import (
	_ "embed" // for the names of the codes
	"strconv"
	"strings"
)

// Status is a response code, of a precheck or of a receipt.
type Status int64

// The codes that decide what a client does next.
const (
	StatusOK                    Status = 0
	StatusExpired               Status = 4
	StatusInvalidStart          Status = 5
	StatusInvalidSignature      Status = 7
	StatusDuplicate             Status = 11
	StatusBusy                  Status = 12
	StatusReceiptNotFound       Status = 18
	StatusUnknown               Status = 21
	StatusSuccess               Status = 22
	StatusThrottled             Status = 366
	statusInvalidNode           Status = 3
	statusInvalidPayerSignature Status = 43
	statusPlatformNotActive     Status = 67
	statusPlatformNotCreated    Status = 69
)

// statusNames has a line "number NAME" for each value of ResponseCodeEnum.
//
//go:embed status.txt
var statusNames string

// String returns the network's name for the code, such as "INVALID_SIGNATURE".
func (s Status) String() string {
	number := strconv.FormatInt(int64(s), 10)
	for line := range strings.Lines(statusNames) {
		if name, ok := strings.CutPrefix(line, number+" "); ok {
			return strings.TrimSpace(name)
		}
	}
	return "STATUS_" + number
}

// ParseStatus finds a code by name, as the mirror node reports it.
func ParseStatus(name string) (Status, bool) {
	for line := range strings.Lines(statusNames) {
		if number, found, _ := strings.Cut(strings.TrimSpace(line), " "); found == name {
			return Status(natural(number)), true
		}
	}
	return StatusUnknown, false
}
