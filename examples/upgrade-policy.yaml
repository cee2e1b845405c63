# A patch for a Neutron: kubectl patch neutron NAME --type merge --patch-file THIS_FILE
spec:
  upgradePolicy:
    backup: # dump the database before anything changes
      mariadb:
        storage:
          persistentVolumeClaim: { resources: { requests: { storage: 5Gi } } }
    onFailure: Abort # go back to the old image if the new pods fail
    pauseBefore: [Contract] # wait for a person before the last step
