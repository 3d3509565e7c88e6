terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "6.46.0" }
  }
}

resource "aws_lambda_function" "checkout" {
  function_name    = "checkout"
  role             = var.role_arn
  runtime          = "python3.13"
  handler          = "app.handler"
  filename         = var.package
  source_code_hash = filebase64sha256(var.package)
  publish          = true
}

resource "aws_lambda_alias" "live" {
  function_name    = aws_lambda_function.checkout.function_name
  function_version = aws_lambda_function.checkout.version
  name             = "live"
}
