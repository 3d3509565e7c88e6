terraform {
  required_providers {
    azurerm = { source = "hashicorp/azurerm", version = "~> 4.0" }
  }
}

# The provider and waitfor both sign in from the ARM_* variables.
provider "azurerm" {
  features {}
}

variable "subnet_id" {
  description = "A subnet that is delegated to NGINX.NGINXPLUS/nginxDeployments."
  type        = string
}

resource "azurerm_nginx_deployment" "edge" {
  name                = "edge"
  resource_group_name = "web"
  location            = "westeurope"
  sku                 = "standardv2_Monthly"
  capacity            = 10

  network_interface {
    subnet_id = var.subnet_id
  }
}

locals {
  configuration = "http { server { listen 80; return 200; } }"
}

# A background write can start just after the deployment says Succeeded, and the provider does not retry.
module "edge_settled" {
  source   = "../../terraform"
  probe    = "nginx"
  targets  = [azurerm_nginx_deployment.edge.id]
  triggers = local.configuration
  pass     = azurerm_nginx_deployment.edge.id
}

resource "azurerm_nginx_configuration" "edge" {
  nginx_deployment_id = module.edge_settled.pass
  root_file           = "/etc/nginx/nginx.conf"

  config_file {
    virtual_path = "/etc/nginx/nginx.conf"
    content      = base64encode(local.configuration)
  }
}
