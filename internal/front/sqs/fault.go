package sqs

import "github.com/vowq/vowq/internal/front/aws"

// The errors that only SQS has. Those that it shares with SNS are in package aws.
var (
	queueExists      = aws.SQSFault(400, "QueueNameExists", "QueueAlreadyExists")
	deletedRecently  = aws.SQSFault(400, "QueueDeletedRecently", aws.SQSCodePrefix+"QueueDeletedRecently")
	purgedRecently   = aws.SQSFault(403, "PurgeQueueInProgress", aws.SQSCodePrefix+"PurgeQueueInProgress")
	invalidAttribute = aws.SQSFault(400, "InvalidAttributeName", "InvalidAttributeName")
	invalidSetting   = aws.SQSFault(400, "InvalidAttributeValue", "InvalidAttributeValue")
	invalidReceipt   = aws.SQSFault(404, "ReceiptHandleIsInvalid", "ReceiptHandleIsInvalid")
	invalidAddress   = aws.SQSFault(404, "InvalidAddress", "InvalidAddress")
	noSuchResource   = aws.SQSFault(404, "ResourceNotFoundException", "ResourceNotFoundException")
)
