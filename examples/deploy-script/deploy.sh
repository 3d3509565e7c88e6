#!/bin/sh
# Usage: deploy.sh FUNCTION ALIAS PACKAGE.zip
set -eu
name=$1 alias=$2 package=$3

code=$(aws lambda update-function-code --function-name "$name" --zip-file "fileb://$package" \
  --query CodeSha256 --output text)
waitfor function "$name" --code-sha256 "$code"

version=$(aws lambda publish-version --function-name "$name" --code-sha256 "$code" \
  --query Version --output text)
waitfor function "$name:$version" --invocable

aws lambda update-alias --function-name "$name" --name "$alias" --function-version "$version" >/dev/null
waitfor alias "$name:$alias" --function-version "$version"
