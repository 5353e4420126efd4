broad: [4, 30]
