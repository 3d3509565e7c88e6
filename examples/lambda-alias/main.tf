# The alias stays weighted for minutes after it moves, and Lambda refuses a change of concurrency meanwhile.
resource "null_resource" "alias_settled" {
  triggers = {
    version     = aws_lambda_alias.live.function_version
    concurrency = var.concurrency
  }

  provisioner "local-exec" {
    interpreter = ["waitfor", "alias", "--function-version", aws_lambda_alias.live.function_version]
    command     = aws_lambda_alias.live.arn
  }
}

resource "aws_lambda_provisioned_concurrency_config" "live" {
  function_name                     = aws_lambda_alias.live.function_name
  qualifier                         = aws_lambda_alias.live.name
  provisioned_concurrent_executions = var.concurrency

  depends_on = [null_resource.alias_settled]
}
