"""Uses an endpoint that has a path, from a region that is not the broker's."""

import os
import urllib.request

import boto3

endpoint = os.environ["AWS_ENDPOINT_URL"]
sqs = boto3.client("sqs", endpoint_url=endpoint, region_name="eu-west-2")
sns = boto3.client("sns", endpoint_url=endpoint, region_name="eu-west-2")

name = f"boto-{os.getpid()}"
url = sqs.create_queue(QueueName=name)["QueueUrl"]
assert url == f"{endpoint}/000000000000/{name}", url
topic = sns.create_topic(Name=f"{name}-topic")["TopicArn"]
assert topic == f"arn:aws:sns:eu-west-2:000000000000:{name}-topic", topic
sns.subscribe(
    TopicArn=topic,
    Protocol="sqs",
    Endpoint=f"arn:aws:sqs:eu-west-2:000000000000:{name}",
    Attributes={"RawMessageDelivery": "true"},
)
link = sns.generate_presigned_url("publish", {"TopicArn": topic, "Message": "hello"}, HttpMethod="GET")
urllib.request.urlopen(link).close()
messages = sqs.receive_message(QueueUrl=url)["Messages"]
assert [m["Body"] for m in messages] == ["hello"], messages
