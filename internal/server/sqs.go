package server

import (
	"net/http"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/front/sns"
	"github.com/vowq/vowq/internal/front/sqs"
)

// SQSConfig is the settings of the SQS and SNS fronts. The zero value gives AWS's behaviour.
type SQSConfig = aws.Config

// newSQS returns the handler for both SQS and SNS.
func (s *Server) newSQS(b *broker.Broker) http.Handler {
	front := aws.NewHandler(sqs.New(b, s.config.SQS), sns.New(b), aws.Options{Config: s.config.SQS, PublicURL: s.config.PublicURL.url, Guard: s.guard, Logger: s.logger})
	return sns.WithCertificate(b, front)
}
