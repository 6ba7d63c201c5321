/** Where hosts take the subnets of our container networks from, in the order in which they try. */
export const BRIDGE_POOLS = ['10.208.0.0/12', '172.20.0.0/14', '172.24.0.0/13', '192.168.128.0/17'];
