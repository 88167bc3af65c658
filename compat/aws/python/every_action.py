"""Calls every action that this boto3 and vowq share. The argument is SQS's expected protocol."""

import json
import os
import sys
import unittest
import urllib.request
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import ClientError

AWKWARD = ' <a b="c">&amp;]]>\r\n\t+%20;\\u0041 é😀 '
ATTRIBUTES = {
    "text": {"DataType": "String", "StringValue": AWKWARD},
    "raw": {"DataType": "Binary.gif", "BinaryValue": b"\x00\xff"},
}

config = Config(signature_version="v4", retries={"max_attempts": 0})
sqs = boto3.client("sqs", endpoint_url=os.environ["AWS_ENDPOINT_URL"], config=config)
sns = boto3.client("sns", endpoint_url=os.environ["AWS_ENDPOINT_URL"], config=config)


def create(name: str, **attributes: str) -> tuple[str, str]:
    """Return a new queue's URL and ARN."""
    url = sqs.create_queue(QueueName=name, Attributes=attributes)["QueueUrl"]
    return url, attributes_of(url)["QueueArn"]


def attributes_of(url: str) -> Any:
    return sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]


def receive(url: str, **more: Any) -> Any:
    asked = {"AttributeNames": ["All"], "MessageAttributeNames": ["All"], "MaxNumberOfMessages": 10}
    return sqs.receive_message(QueueUrl=url, **asked, **more).get("Messages", [])


def receipts(messages: Any, **more: int) -> list[dict[str, Any]]:
    return [{"Id": f"m{i}", "ReceiptHandle": m["ReceiptHandle"], **more} for i, m in enumerate(messages)]


class SQS(unittest.TestCase):
    def test_protocol(self) -> None:
        self.assertEqual(sqs.meta.service_model.protocol, sys.argv[1])

    def test_queues(self) -> None:
        urls = [sqs.create_queue(QueueName=f"list{i}", tags={"a": "1"})["QueueUrl"] for i in range(3)]
        pages = sqs.get_paginator("list_queues").paginate(QueueNamePrefix="list", PaginationConfig={"PageSize": 2})
        self.assertEqual([page["QueueUrls"] for page in pages], [urls[:2], urls[2:]])
        url = sqs.get_queue_url(QueueName="list0")["QueueUrl"]
        sqs.tag_queue(QueueUrl=url, Tags={"b": "2"})
        sqs.untag_queue(QueueUrl=url, TagKeys=["a"])
        self.assertEqual(sqs.list_queue_tags(QueueUrl=url)["Tags"], {"b": "2"})
        sqs.add_permission(QueueUrl=url, Label="l", AWSAccountIds=["111122223333"], Actions=["*"])
        self.assertEqual(json.loads(attributes_of(url)["Policy"])["Statement"][0]["Action"], "SQS:*")
        sqs.remove_permission(QueueUrl=url, Label="l")
        sqs.purge_queue(QueueUrl=url)
        self.assertRaises(sqs.exceptions.PurgeQueueInProgress, sqs.purge_queue, QueueUrl=url)
        sqs.delete_queue(QueueUrl=url)
        with self.assertRaises(sqs.exceptions.QueueDoesNotExist) as caught:
            attributes_of(url)
        self.assertEqual(caught.exception.response["Error"]["Code"], "AWS.SimpleQueueService.NonExistentQueue")

    def test_messages(self) -> None:
        url, _ = create("messages", VisibilityTimeout="3600")
        sent = sqs.send_message(QueueUrl=url, MessageBody=AWKWARD, MessageAttributes=ATTRIBUTES)
        (got,) = receive(url)
        self.assertEqual((got["Body"], got["MessageAttributes"]), (AWKWARD, ATTRIBUTES))
        self.assertEqual(got["MD5OfMessageAttributes"], sent["MD5OfMessageAttributes"])
        sqs.change_message_visibility(QueueUrl=url, ReceiptHandle=got["ReceiptHandle"], VisibilityTimeout=0)
        (got,) = receive(url)
        self.assertEqual(got["Attributes"]["ApproximateReceiveCount"], "2")
        sqs.delete_message(QueueUrl=url, ReceiptHandle=got["ReceiptHandle"])
        self.assertEqual(attributes_of(url)["ApproximateNumberOfMessagesNotVisible"], "0")

        largest = "é" * (1 << 19)
        sqs.send_message(QueueUrl=url, MessageBody=largest)
        self.assertTrue(receive(url)[0]["Body"] == largest)
        self.assertRaisesRegex(ClientError, "shorter than", sqs.send_message, QueueUrl=url, MessageBody=largest + "a")

    def test_batches(self) -> None:
        url, _ = create("batches.fifo", FifoQueue="true", ContentBasedDeduplication="true", VisibilityTimeout="3600")
        bodies = [*"abcdefghi", "\x00"]
        entries: Any = [{"Id": f"m{i}", "MessageBody": body, "MessageGroupId": "g"} for i, body in enumerate(bodies)]
        entries[0]["MessageAttributes"] = ATTRIBUTES
        sent = sqs.send_message_batch(QueueUrl=url, Entries=entries)
        self.assertEqual([(f["Id"], f["SenderFault"]) for f in sent["Failed"]], [("m9", True)])
        got = receive(url, ReceiveRequestAttemptId="once")
        self.assertEqual([m["Body"] for m in got], bodies[:9])
        self.assertEqual(got[0]["MessageAttributes"], ATTRIBUTES)
        self.assertEqual(receipts(receive(url, ReceiveRequestAttemptId="once")), receipts(got))
        changed = sqs.change_message_visibility_batch(QueueUrl=url, Entries=receipts(got, VisibilityTimeout=0))
        deleted = sqs.delete_message_batch(QueueUrl=url, Entries=receipts(receive(url)))
        self.assertEqual((len(changed["Successful"]), len(deleted["Successful"])), (9, 9))
        self.assertRaises(sqs.exceptions.EmptyBatchRequest, sqs.delete_message_batch, QueueUrl=url, Entries=[])

    def test_dead_letters(self) -> None:
        dead, dead_arn = create("dead")
        url, _ = create("source", VisibilityTimeout="0")
        policy = json.dumps({"deadLetterTargetArn": dead_arn, "maxReceiveCount": 1})
        sqs.set_queue_attributes(QueueUrl=url, Attributes={"RedrivePolicy": policy})
        self.assertEqual(sqs.list_dead_letter_source_queues(QueueUrl=dead)["queueUrls"], [url])
        sqs.send_message(QueueUrl=url, MessageBody="poison")
        self.assertEqual((len(receive(url)), len(receive(url))), (1, 0))
        self.assertEqual(attributes_of(dead)["ApproximateNumberOfMessages"], "1")
        if sys.argv[1] == "json":  # move tasks are younger than the other boto3
            handle = sqs.start_message_move_task(SourceArn=dead_arn)["TaskHandle"]
            self.assertEqual(receive(url, WaitTimeSeconds=20)[0]["Body"], "poison")
            self.assertEqual(sqs.list_message_move_tasks(SourceArn=dead_arn)["Results"][0]["Status"], "COMPLETED")
            self.assertRaisesRegex(ClientError, "not running", sqs.cancel_message_move_task, TaskHandle=handle)

    def test_presigned_url(self) -> None:
        topic = sns.create_topic(Name="presigned")["TopicArn"]
        url = sns.generate_presigned_url("publish", {"TopicArn": topic, "Message": AWKWARD}, HttpMethod="GET")
        with urllib.request.urlopen(url) as answer:
            self.assertIn(b"<MessageId>", answer.read())


class SNS(unittest.TestCase):
    def test_topics(self) -> None:
        arn = sns.create_topic(Name="topic", Tags=[{"Key": "a", "Value": "1"}])["TopicArn"]
        self.assertIn({"TopicArn": arn}, sns.list_topics()["Topics"])
        sns.set_topic_attributes(TopicArn=arn, AttributeName="DisplayName", AttributeValue="Topic")
        sns.add_permission(TopicArn=arn, Label="l", AWSAccountId=["111122223333"], ActionName=["Publish"])
        sns.remove_permission(TopicArn=arn, Label="l")
        self.assertEqual(sns.get_topic_attributes(TopicArn=arn)["Attributes"]["DisplayName"], "Topic")
        sns.tag_resource(ResourceArn=arn, Tags=[{"Key": "b", "Value": "2"}])
        sns.untag_resource(ResourceArn=arn, TagKeys=["a"])
        self.assertEqual(sns.list_tags_for_resource(ResourceArn=arn)["Tags"], [{"Key": "b", "Value": "2"}])
        self.assertEqual(sns.list_subscriptions_by_topic(TopicArn=arn)["Subscriptions"], [])
        with self.assertRaisesRegex(sns.exceptions.InvalidParameterException, "lambda"):
            sns.subscribe(TopicArn=arn, Protocol="lambda", Endpoint="f")
        sns.delete_topic(TopicArn=arn)
        self.assertRaises(sns.exceptions.NotFoundException, sns.get_topic_attributes, TopicArn=arn)

    def test_fan_out(self) -> None:
        topic = sns.create_topic(Name="events.fifo", Attributes={"FifoTopic": "true"})["TopicArn"]
        url, queue = create("events.fifo", FifoQueue="true")
        arn = sns.subscribe(TopicArn=topic, Protocol="sqs", Endpoint=queue)["SubscriptionArn"]
        self.assertEqual([s["SubscriptionArn"] for s in sns.list_subscriptions()["Subscriptions"]], [arn])
        first = {"Message": AWKWARD, "MessageAttributes": ATTRIBUTES, "MessageDeduplicationId": "1"}
        sns.publish(TopicArn=topic, MessageGroupId="g", **first)
        sns.set_subscription_attributes(SubscriptionArn=arn, AttributeName="RawMessageDelivery", AttributeValue="true")
        self.assertEqual(sns.get_subscription_attributes(SubscriptionArn=arn)["Attributes"]["Endpoint"], queue)
        second = {"Id": "b", "MessageGroupId": "g", **first, "MessageDeduplicationId": "2"}
        batch = sns.publish_batch(
            TopicArn=topic, PublishBatchRequestEntries=[{"Id": "a", "MessageGroupId": "g", **first}, second]
        )
        self.assertEqual((len(batch["Successful"]), batch["Failed"]), (2, []))
        sns.unsubscribe(SubscriptionArn=arn)

        wrapped, raw = receive(url)
        envelope = json.loads(wrapped["Body"])
        self.assertEqual(envelope["Message"], AWKWARD)
        self.assertEqual(envelope["MessageAttributes"]["raw"], {"Type": "Binary.gif", "Value": "AP8="})
        self.assertEqual((raw["Body"], raw["MessageAttributes"]), (AWKWARD, ATTRIBUTES))


unittest.main(argv=sys.argv[:1])
